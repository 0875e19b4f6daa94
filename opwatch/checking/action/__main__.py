import sys

from opwatch.checking.action.job import main
from opwatch.collector import collect_less

collect_less()
sys.exit(main())
