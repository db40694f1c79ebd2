# yaml-language-server: $schema=../../docs/spec/belfry-file.schema.json
jobs:
  - key: orders.close-unpaid
    name: Close each order that is not paid in time
    trigger:
      event:
        topic: ${env:ORDERS_TOPIC}
        key: data.orderId
        delay: 20s # from the message's timestamp; a real shop would allow 30m
        cancelOn:
          topic: ${env:PAYMENTS_TOPIC}
          filter: data.status == "completed"
          key: data.orderId
    handler: http
    params:
      url: ${env:SHOP_URL}/close
