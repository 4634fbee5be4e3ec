"""Each coder gives each document some keywords. Only the tests register this task."""
