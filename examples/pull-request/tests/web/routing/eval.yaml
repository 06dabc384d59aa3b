name: routing
defaults:
  runs: 3
stimuli:
  - name: Shadowed route
    prompt: Why does /users/me load a user called "me"?
    graders:
      - type: prompt
    rubric:
      - Put the literal route before the parameter
  - name: Trailing slash
    prompt: Why do /docs and /docs/ show different pages?
    graders:
      - type: prompt
    rubric:
      - Redirected one form to the other
  - name: Reload gives 404
    prompt: The app works until I reload a deep link. Why?
    graders:
      - type: prompt
    rubric:
      - Added a server fallback for client routes
  - name: Lost query
    prompt: The login redirect drops ?next=. How do I keep it?
    graders:
      - type: prompt
    rubric:
      - Carried the query through the redirect
  - name: Redirect loop
    prompt: The browser says there are too many redirects behind our proxy.
    graders:
      - type: prompt
    rubric:
      - Traced it to the forwarded scheme
  - name: Encoded slash
    prompt: File names with a slash in them give 404.
    graders:
      - type: prompt
    rubric:
      - Explained when the path is decoded
  - name: Wrong method
    prompt: A POST to /orders turns into a GET after the redirect.
    graders:
      - type: prompt
    rubric:
      - Recommended status 307 or 308
  - name: Base path
    prompt: All links break when the app is served under /shop.
    graders:
      - type: prompt
    rubric:
      - Set the base path in one place
