SELECT name, count(*) AS orders, sum(len(items)) AS items, sum(total) AS total
FROM orders JOIN customers ON customers.id = customer_id
GROUP BY name ORDER BY name;
