job: shop
threshold: 0.02
