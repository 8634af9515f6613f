"""Sums up made-up orders for each shop, with pandas on the executors."""

import orders
from pyspark.sql import SparkSession


def main() -> None:
    spark = SparkSession.builder.appName("quickstart").getOrCreate()
    sales = spark.range(9000).selectExpr(
        "element_at(array('Lisbon', 'Osaka', 'Quito'), int(id % 3) + 1) AS shop",
        "double(id % 3 * 10 + id % 50) AS price",
    )
    sales.groupBy("shop").applyInPandas(orders.summarize, orders.SCHEMA).orderBy("shop").show()
    spark.stop()


if __name__ == "__main__":
    main()
