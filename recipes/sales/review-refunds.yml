name: Settle each refund request by hand
inputs:
  - { name: shop, label: The base URL of the shop's API, type: string, required: true }
pipeline:
  - message.receive:
      key: sales.refund.requested
      autoack: false
  # No later delivery can mend this one, so it goes straight to the dead letters.
  - message.drop: a refund needs a positive amount
    when: "!(amount > 0)"
  - http: ${shop}/orders/${order}
    name: found
  # The payment may still arrive, so this one comes again.
  - message.nack: order ${order} is not paid yet
    when: found.status != "paid"
  - push: ${shop}/refunds
  # The refund is made. Whatever happens after this, it must not be made again.
  - type: message.ack
  - print: refunded ${amount} for order ${order}
