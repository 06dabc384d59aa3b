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
