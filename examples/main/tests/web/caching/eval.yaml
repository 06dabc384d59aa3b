name: caching
defaults:
  runs: 3
stimuli:
  - name: Stale bundle
    prompt: Users keep getting last week's script.
    graders:
      - type: prompt
    rubric:
      - Recommended hashed file names
  - name: Private page
    prompt: One user saw another user's account page.
    timeout: 10m
    graders:
      - type: prompt
    rubric:
      - Marked the response private
  - name: Weak validator
    prompt: Every revalidation returns 200 and never 304.
    graders:
      - type: prompt
    rubric:
      - Found that the ETag differs by server
  - name: Query order
    prompt: The CDN stores the same page many times.
    graders:
      - type: prompt
    rubric:
      - Normalised the cache key
  - name: Error is cached
    prompt: A 500 stayed up for an hour after the fix.
    graders:
      - type: prompt
    rubric:
      - Stopped caching errors
