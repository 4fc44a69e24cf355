# Loads exchange rates through a cache on disk. The demo service fails every second request: run this twice
# with --input fresh=1ms, and the second run is served the expired entry.
# Start the demo service first: node recipes/demo/service.js
name: Cached loading with stale data
inputs:
  - { name: api, type: string, default: "http://127.0.0.1:8787" }
  - { name: fresh, type: string, default: 10min }
  - { name: folder, type: string, default: .cache }
tasks:
  - name: rates
    http: ${api}/rates
    timeout: 5s
    cache: ${fresh}
    cacheStale: 1d
    cacheDir: ${folder}
outputs:
  - { name: rates, value: "${rates}" }
