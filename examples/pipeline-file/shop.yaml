# penstock run tables.sql shop.yaml report.sql
version: 2
pipeline_id: shop

source:
  type: local
  file_groups:
    customers:
      prefix: landing/customers
      file_matcher_pattern: "*.csv"
    orders:
      prefix: landing/orders
      file_matcher_pattern: "**.jsonl"
      sort_type: lexicographic

extract:
  customers:
    record_type: delimited
    field_delimiter: "|"
    headers: [id, name, null, joined]

transform:
  file_groups:
    customers:
      tables:
        customers:
          columns:
            id: id
            name: UPPER($name)
            joined: to_date(joined, 'dd.MM.yyyy')
    orders:
      filter: status != 'test'
      tables:
        orders:
          columns:
            placed_at: placed_at
            id: id
            customer_id: customer.id
            first_item: items[0].sku
            items: items[*].sku
            total: $net + $tax

sink:
  type: warehouse
