from django import forms

from bot.connecting import names
from bot.github import accounts
from bot.github.errors import GitHubError


class OwnerForm(forms.Form):
    """A private App can be installed only on the account that owns it."""

    owner = forms.CharField(max_length=2000, widget=forms.TextInput({"size": 50}))
    is_organisation = True

    def clean_owner(self) -> str:
        owner, _ = names.owner_and_name(self.cleaned_data["owner"])
        if not owner:
            raise forms.ValidationError("Give an organisation, a user, or a repository's address on GitHub.")
        try:
            self.is_organisation = accounts.is_organisation(owner)
        except GitHubError as error:
            if error.status == 404:
                raise forms.ValidationError(f"GitHub has no organisation or user {owner}.") from None
            if not error.status:  # an enterprise's server tells a stranger nothing, and that is no fault
                raise forms.ValidationError(str(error)) from None
        return owner
