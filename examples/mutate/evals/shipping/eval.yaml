# The graders of this suite are too weak on purpose. docs/mutate.md shows how to mend them.
name: shipping
stimuli:
  - name: New prices
    prompt: Shipping is now free from 40 euros, and postage abroad rises to 11.95. Update the shop.
    agent_environment:
      files: [{ src: fixtures/shop, dest: . }]
    golden_patch: { path: new-prices.patch }
    graders:
      - type: run-command
        config: { command: test "$(sh shipping.sh 4000 NL)" = 0 }
