"""The course of a review: whom it waits for, what changed since an approval, and what was promised."""
