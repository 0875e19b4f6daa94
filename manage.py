#!/usr/bin/env python3
from opwatch.cli import main

if __name__ == "__main__":
    main()
