name: forms
defaults:
  runs: 3
stimuli:
  - name: Double submit
    prompt: Some orders arrive twice. Why?
    graders:
      - type: prompt
    rubric:
      - Made the submission idempotent
  - name: Unchecked box
    prompt: An unchecked box never reaches the server.
    graders:
      - type: prompt
    rubric:
      - Explained that browsers omit it
  - name: Empty upload
    prompt: The uploaded file is always empty.
    graders:
      - type: prompt
    rubric:
      - Set the multipart encoding
