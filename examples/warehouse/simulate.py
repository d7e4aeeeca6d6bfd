"""Writes demand.csv: three years of daily demand, with busy weekends and promotions that are planned ahead."""

import csv
import datetime
from pathlib import Path

import numpy as np

FIRST_DAY, DAYS = datetime.date(2023, 1, 2), 3 * 364
# The mean demand in units, from Monday to Sunday.
WEEK = (14, 12, 14, 18, 30, 42, 10)

if __name__ == "__main__":
    random, promotion_days_left = np.random.default_rng(0), 0
    with Path(__file__).with_name("demand.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["date", "promotion", "demand"])
        for day in range(DAYS):
            promotion_days_left = 3 if random.random() < 0.07 else max(0, promotion_days_left - 1)
            mean = WEEK[day % 7] * (2.2 if promotion_days_left else 1) * random.gamma(30, 1 / 30)
            writer.writerow([FIRST_DAY + datetime.timedelta(day), int(promotion_days_left > 0), random.poisson(mean)])
