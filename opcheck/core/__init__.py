"""What a case is and how it is judged: types, ops, cases, the bound, reports and verdicts."""
