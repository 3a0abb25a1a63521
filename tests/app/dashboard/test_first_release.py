"""From an empty service to a released build, as a release manager would go: in a browser, with no API call."""

import pytest

from tests.support.service import header_package, running_service

expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE = 120_000


def test_an_empty_service_releases_a_build_whose_changelog_came_afterwards(browser, tmp_path):
    def press(name):
        page.get_by_role("button", name=name, exact=True).or_(
            page.get_by_role("link", name=name, exact=True)
        ).first.click()

    def upload(label, *headers):
        page.goto("/projects/lib")
        press("Upload packages")
        page.locator("[name=label]").fill(label)
        package = header_package(tmp_path, *headers, name=f"lib-{label}.tar.gz")
        page.locator("[type=file][name=files]").set_input_files(package)
        page.locator("main form button.primary").click()

    def wait_until(title):
        expect(page.locator("#verdict h2")).to_have_text(title, timeout=PATIENCE)

    with running_service(tmp_path / "home") as service:
        page = browser.new_page(base_url=service.url)
        page.goto("/")
        page.get_by_label("Access token").fill(service.tokens["admin"])
        press("Sign in")
        press("New project")
        page.get_by_label("Name", exact=True).fill("lib")
        page.get_by_label("Audit depth").select_option("static")
        press("Create project")

        upload("1.0.0", "a.h", "b.h")
        wait_until("Ready to ship")
        press("Release…")
        press("Release this build")
        wait_until("Released")

        upload("1.0.1", "a.h")
        wait_until("Cannot ship")
        press("Read the audit")
        failed, changelog = page.url, page.get_by_role("textbox", name="Changelog")
        expect(page.get_by_label("Release type")).to_have_value("minor")
        assert "`lib/b.h`" in changelog.input_value()
        draft, why = changelog.input_value(), f"which {'really ' * 40}<b>nobody</b> used"
        changelog.fill(" ")
        press("Attach and audit again")
        expect(page.locator("#error-changelog")).to_have_text("Give the changelog's text.")
        assert "optional" not in page.locator("#attach").inner_text()
        changelog.fill(draft.replace("`lib/b.h`", f"`lib/b.h`, {why}"))
        press("Attach and audit again")
        wait_until("Ready to ship")

        press("Release…")
        signed = " ".join(page.locator("main form").inner_text().split())
        for words in (
            "1 break against 1.0.0, which users have",
            "In the changelog given by admin",
            why,
            "That type was stated by admin",
            "The changelog was given by admin. A pipeline's token can state",
        ):
            assert words in signed
        press("Release this build")
        wait_until("Released")
        press("What it broke")
        expect(page.locator(".excuse")).to_contain_text("lib/b.h")
        page.goto(failed)
        expect(page.locator("main .alert:visible")).to_contain_text("has replaced it")
        page.close()
        assert "Traceback" not in service.output()
