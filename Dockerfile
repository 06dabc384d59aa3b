FROM python:3.15-slim-trixie AS build

RUN apt-get update \
    && apt-get install --yes --no-install-recommends busybox ca-certificates git

WORKDIR /source
COPY pyproject.toml requirements.txt README.md LICENSE ./
COPY evalgate evalgate
COPY templates templates
COPY docker/gather.py ./
COPY entrypoint.py docker/self_test.py /opt/evalgate/

# `pip check` notices a library that requirements.txt lacks, and `diff` a file that pyproject.toml leaves out.
RUN python3 -m venv --without-pip /opt/evalgate \
    && pip="pip --python /opt/evalgate/bin/python --no-cache-dir" \
    && $pip install --no-compile --no-deps --only-binary :all: --requirement requirements.txt \
    && $pip install --no-compile --no-deps --no-build-isolation . \
    && $pip uninstall --yes setuptools \
    && $pip check \
    && diff --recursive --brief evalgate /opt/evalgate/lib/python3*/site-packages/evalgate \
    && python3 -I gather.py /image

FROM scratch
COPY --from=build /image /
ENV PATH=/opt/evalgate/bin:/usr/bin LANG=C.UTF-8
RUN ["/opt/evalgate/bin/python", "-I", "/opt/evalgate/self_test.py"]

# Exec form keeps the hyphens in INPUT_* names, and -I keeps the pull request's files off the import path.
ENTRYPOINT ["/opt/evalgate/bin/python", "-I", "-u", "/opt/evalgate/entrypoint.py"]
