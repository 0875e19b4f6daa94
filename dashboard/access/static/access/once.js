// The server carries out a form once, but a browser shows only the answer to a double click's second half.
// The first answer may hold what cannot be given again: a new token, or the session after a new password.

let last = {};

document.addEventListener("submit", (event) => {
  const again = event.target === last.form && event.submitter === last.button;
  if (again && event.timeStamp - last.at < 2000) event.preventDefault();
  else last = { form: event.target, button: event.submitter, at: event.timeStamp };
});

window.addEventListener("pageshow", () => (last = {}));
