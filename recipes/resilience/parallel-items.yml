# Makes a label for each parcel: four at a time, at most ten a second, with the results in order.
# Start the demo service first: node recipes/demo/service.js
name: Parallel items under limits
inputs:
  - { name: api, type: string, default: "http://127.0.0.1:8787" }
  - { name: parcels, type: integer, default: 12 }
tasks:
  - name: labels
    each: ${range(1, parcels)}
    concurrency: 4
    iteratee:
      http: ${api}/labels/${item}
      throttle: 10/1s
      retry: 2
outputs:
  - { name: labels, value: "${labels.map((answer) => answer.label)}" }
