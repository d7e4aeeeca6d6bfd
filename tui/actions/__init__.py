"""What the main screen's keys do to runs. Each class gets the runs to act on, and knows no pane."""
