# Tries the index, then a replica, then the archive, and at last gives an empty result.
# With --input q=WORD, try lamp, lantern, anvil and any other.
# Start the demo service first: node recipes/demo/service.js
name: Search that degrades
inputs:
  - { name: api, type: string, default: "http://127.0.0.1:8787" }
  - { name: q, type: string, default: anvil }
tasks:
  - name: found
    http: ${api}/search/index?q=${q}
    timeout: 2s
    fallback:
      label: replica
      http: ${api}/search/replica?q=${q}
      timeout: 5s
      fallback:
        label: archive
        http: ${api}/search/archive?q=${q}
        timeout: 10s
        fallback: { from: nowhere, hits: [] }
outputs:
  - { name: from, value: "${found.from}" }
  - { name: hits, value: "${found.hits}" }
