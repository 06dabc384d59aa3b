name: Release

# Started by hand, because the tag comes last. docs/releasing.md has the steps.
on: workflow_dispatch

permissions: {}

concurrency:
  group: release

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      image: ${{ steps.plan.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: true # to list the tags
      - uses: actions/setup-python@6d4fd22b20465ccc0f7354476588e8df7c9ca0e0 # v7.1.0
        with:
          python-version-file: .python-version
      - id: plan
        run: python3 tools/release.py plan "$GITHUB_REPOSITORY" >> "$GITHUB_OUTPUT"

  tests:
    needs: plan
    permissions:
      contents: read
    uses: ./.github/workflows/tests.yml # zizmor: ignore[self-repository] actionlint knows only this form

  image:
    needs: [plan, tests]
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write # publishes the image
    env:
      IMAGE: ${{ needs.plan.outputs.image }}:${{ github.sha }}-${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build
        run: |
          docker build --tag "$IMAGE" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" .
      - name: Publish
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker push "$IMAGE"

  tag:
    needs: [plan, image]
    runs-on: ubuntu-latest
    permissions:
      contents: write # pushes the tags
      packages: write # names the image
    env:
      IMAGE: ${{ needs.plan.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: true # to push the tags
      - uses: actions/setup-python@6d4fd22b20465ccc0f7354476588e8df7c9ca0e0 # v7.1.0
        with:
          python-version-file: .python-version
      - name: Join the two architectures into one image
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker buildx imagetools create --tag "$IMAGE:$GITHUB_SHA" "$IMAGE:$GITHUB_SHA"-{amd64,arm64}
      - id: tag
        name: Pull the image without a login, then tag
        run: python3 tools/release.py tag "$GITHUB_REPOSITORY" | tee --append "$GITHUB_OUTPUT"
      - name: Give the image the same tags
        env:
          CHECKED: ${{ steps.tag.outputs.image }}
          TAGS: ${{ steps.tag.outputs.tags }}
        run: |
          for tag in $TAGS; do
            docker buildx imagetools create --tag "$IMAGE:$tag" "$CHECKED"
          done
