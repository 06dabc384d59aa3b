"""The objects in GitHub's replies, with a plain value for each required field that evalgate does not read."""

URL = "https://github.invalid/"
_DATES = dict.fromkeys(("created_at", "updated_at"), "2027-01-01T00:00:00Z")


def _filled(*, links="", texts="", numbers="", flags="", nulls="", hrefs=""):
    fields = {"node_id": "N", "url": URL, "html_url": URL, **{f"{name}_url": URL for name in links.split()}}
    for names, value in ((texts, "text"), (f"id {numbers}", 1), (flags, False), (nulls, None)):
        fields |= dict.fromkeys(names.split(), value)
    return fields | ({"_links": {name: {"href": URL} for name in hrefs.split()}} if hrefs else {})


def user(login):
    links = "followers following gists starred subscriptions organizations repos events received_events avatar"
    kind = "Bot" if login.endswith("[bot]") else "User"
    return _filled(links=links, flags="site_admin", nulls="gravatar_id") | {"login": login, "type": kind}


def profile(login):
    rest = _filled(
        numbers="public_repos public_gists followers following", nulls="name company blog location email hireable bio"
    )
    return user(login) | rest | _DATES


def repository(full_name):
    rest = _filled(
        links="""archive assignees blobs branches clone collaborators comments commits compare contents contributors
            deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues
            keys labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers
            subscription svn tags teams trees""",
        numbers="forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count",
        flags="fork private has_issues has_projects has_wiki has_pages archived disabled",
        nulls="description homepage language mirror_url license pushed_at",
    )
    owner, _, name = full_name.partition("/")
    return rest | _DATES | {"full_name": full_name, "name": name, "owner": user(owner), "default_branch": "main"}


def branch(full_name, name, commit):
    owner = full_name.partition("/")[0]
    return {"label": f"{owner}:{name}", "ref": name, "sha": commit, "repo": repository(full_name), "user": user(owner)}


def pull_request(number, head, base):
    rest = _filled(
        links="comments commits diff issue patch review_comment review_comments statuses",
        texts="title mergeable_state",
        numbers="additions deletions changed_files comments commits review_comments",
        flags="locked merged maintainer_can_modify",
        nulls="body closed_at merged_at merged_by milestone auto_merge mergeable",
        hrefs="comments commits statuses html issue review_comments review_comment self",
    )
    own = {"number": number, "state": "open", "head": head, "base": base, "labels": []}
    return rest | _written_by(head["user"]["login"]) | own


def changed_file(path, status, patch):
    rest = _filled(links="blob contents raw", numbers="additions changes deletions", nulls="sha")
    return rest | {"filename": path, "status": status} | ({"patch": patch} if patch else {})


def issue_comment(number, login, body):
    return _filled(links="issue") | _written_by(login) | {"id": number, "body": body}


def review(number, login, body, commit):
    own = {"id": number, "body": body, "state": "COMMENTED", "commit_id": commit}
    return _filled(links="pull_request", hrefs="html pull_request") | _written_by(login) | own


def review_comment(number, login, commit, **fields):
    rest = _filled(
        links="pull_request", texts="diff_hunk", numbers="pull_request_review_id", hrefs="self html pull_request"
    )
    places = {"original_line": fields["line"], "original_start_line": fields.get("start_line")}
    own = {"id": number, "commit_id": commit, "original_commit_id": commit}
    return rest | _written_by(login) | own | places | fields


def refusal(message, errors=None):
    return {"message": message, "documentation_url": URL, **({"errors": errors} if errors else {})}


def _written_by(login):
    return {"user": login and user(login), "author_association": "NONE", **_DATES}
