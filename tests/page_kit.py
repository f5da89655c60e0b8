"""Reading the inspector's page, and pressing its keys."""


def chosen(page):
    return int(page.inner_text("#decision h2").removeprefix("Decision #"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return chosen(page)


def words(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def facts(page):
    return dict(zip(words(page, "#decision dt"), words(page, "#decision dd"), strict=True))


def linked(page, selector):
    addresses = (each.get_attribute("href") for each in page.locator(selector).all())
    return [int(each[1:].partition("?")[0]) for each in addresses]


def seqs(records):
    return [record["seq"] for record in records]
