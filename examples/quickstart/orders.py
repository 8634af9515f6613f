"""The job's own module. Bobbin ships it because job.py imports it."""

import pandas as pd

SCHEMA = "shop string, orders long, median_price double, revenue double"


def summarize(orders: pd.DataFrame) -> pd.DataFrame:
    """One row for one shop's orders."""
    return pd.DataFrame(
        {
            "shop": [orders["shop"].iloc[0]],
            "orders": [len(orders)],
            "median_price": [orders["price"].median()],
            "revenue": [orders["price"].sum()],
        }
    )
