from dashboard.triage.models.followups import FollowUp, Reminder
from dashboard.triage.models.readings import Dismissal, Reading
from dashboard.triage.models.reviews import Facet, Review, Standing

__all__ = ["Dismissal", "Facet", "FollowUp", "Reading", "Reminder", "Review", "Standing"]
