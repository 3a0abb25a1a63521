"""Release type, waivers and the verdict."""
