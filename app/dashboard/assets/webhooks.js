
// A secret comes in the answer to a form. After this, a reload gets the page, and does not send the form again.
if (document.querySelector("[data-shown-once]")) history.replaceState(null, "", location.href);
