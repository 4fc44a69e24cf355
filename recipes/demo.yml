# yaml-language-server: $schema=../schema/recipe.schema.json
name: Demo
description: Prices 200 made-up orders through a slow call that sometimes fails, and prints the totals for each region.

pipeline:
  - pull:
      exec: seq 200
  - label: make orders
    map: >-
      {id: $, region: ["north", "south", "east", "west"][$ % 4], quantity: 1 + $ * 7 % 5, paid: $ % 7 != 0}
  - filter: paid

  # Stands in for a web service: it takes 100 ms, and is down for every tenth order.
  # One at a time, the calls would take 17 seconds.
  - label: price service
    exec: sleep 0.1; test $(expr ${id} % 10) != 0 && echo '{"unit":12.5}'
    as: price
    concurrency: 20
    retry: 1
    delay: 50ms
    fallback: { unit: 12, estimated: true }

  - aggregate: >-
      {orders: count(), estimated: sum(price.estimated ? 1 : 0), revenue: sum(quantity * price.unit)}
    groupBy: region
  - sort: revenue
    desc: true
  - push: { format: table }
