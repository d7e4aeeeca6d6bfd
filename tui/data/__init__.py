"""Reading run folders as they change, in bounded time and memory."""
