from django import forms

from changes.reviews.waiting import Party

AGES = {-1: "Under a day", -7: "Under a week", 7: "Over a week", 30: "Over a month", 90: "Over 3 months"}


class InboxFilters(forms.Form):
    reviewer = forms.CharField(required=False, max_length=200)
    area = forms.CharField(required=False, max_length=200)
    state = forms.CharField(required=False)
    age = forms.IntegerField(required=False, min_value=-36500, max_value=36500)

    def clean_state(self) -> str:
        state: str = self.cleaned_data["state"].lower()
        if state not in ("", *Party):
            raise forms.ValidationError(f"Choose from {', '.join(Party)}.")
        return state
