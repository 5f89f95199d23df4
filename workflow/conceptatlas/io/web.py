"""The HTTP session that every request goes through."""

import requests
from requests.adapters import HTTPAdapter, Retry
from requests.auth import HTTPBasicAuth
from requests.utils import get_netrc_auth


class Session(requests.Session):
    """In a plain session, ~/.netrc replaces an access token, and its default goes to any host."""

    def __init__(self, retries: Retry | int = 0) -> None:
        super().__init__()
        self.auth = _with_own_login
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(max_retries=retries))

    def rebuild_auth(self, request: requests.PreparedRequest, response: requests.Response) -> None:
        if self.should_strip_auth(response.request.url, request.url):
            request.headers.pop("Authorization", None)
        _with_own_login(request)


def _with_own_login(request: requests.PreparedRequest) -> requests.PreparedRequest:
    login, default = get_netrc_auth(request.url), get_netrc_auth("http://unlisted.invalid")
    is_used = login and login != default and "Authorization" not in request.headers
    return HTTPBasicAuth(*login)(request) if is_used else request
