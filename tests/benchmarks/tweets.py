"""Synthetic tweets in the layout of Twitter's v1.1 API: wide, nested records with optional keys and escapes."""

import json

WORDS = ["launch", "today", "thread", "coffee", "release", "match", "weather", "photo", "live", "update", "why", "new"]
ESCAPED_WORDS = ["café", "größer", "今日は", "привет", "…", "🎉", '"quoted"', "and/or", "line\nbreak"]
FIRST_ID = 505_874_924_095_815_681
"""Above 2**53, like real ids, so a tool that reads numbers as doubles changes it."""
USER_COUNTS = ["followers_count", "friends_count", "listed_count", "favourites_count", "statuses_count"]
USER_FLAGS = ["protected", "geo_enabled", "verified", "contributors_enabled", "is_translator", "default_profile"]
MEDIA_SIZES = ["thumb", "small", "large"]
USER_COLORS = ["background", "link", "sidebar_border", "sidebar_fill", "text"]


def generate_text(rng, max_word_count):
    word_count = rng.randint(2, max_word_count)
    return " ".join(rng.choice(ESCAPED_WORDS if rng.random() < 0.2 else WORDS) for _ in range(word_count))


def generate_id_fields(key, value):
    """Return an id as a number and as a string: ("id", 7) gives {"id": 7, "id_str": "7"}."""
    return {key: value, f"{key}_str": None if value is None else str(value)}


def generate_timestamp(rng):
    return f"Sun Aug {rng.randint(1, 28):02} {rng.randrange(24):02}:{rng.randrange(60):02}:15 +0000 2014"


def generate_screen_name(rng):
    return f"{rng.choice(WORDS)}_{rng.randrange(10**4)}"


def generate_indices(rng):
    start = rng.randrange(120)
    return [start, start + rng.randint(3, 20)]


def generate_url_entity(rng):
    page = f"example.com/{rng.choice(WORDS)}/{rng.randrange(10**4)}"
    return {
        "url": f"http://t.example/{rng.getrandbits(32):x}",
        "expanded_url": f"http://{page}",
        "display_url": page,
        "indices": generate_indices(rng),
    }


def generate_user(rng):
    image = f"img.example/{rng.randrange(10**9)}/normal.jpeg"
    user = {
        **generate_id_fields("id", rng.randrange(3 * 10**9)),
        "name": generate_text(rng, 2),
        "screen_name": generate_screen_name(rng),
        "location": rng.choice(["", "Wien", "東京"]),
        "description": generate_text(rng, 8),
        "url": None,
        "entities": {"description": {"urls": []}},
        **{key: rng.randrange(10**4) for key in USER_COUNTS},
        "created_at": generate_timestamp(rng),
        "utc_offset": rng.choice([None, 3600, 32400]),
        "time_zone": rng.choice([None, "Vienna", "Tokyo"]),
        **{key: rng.random() < 0.2 for key in USER_FLAGS},
        "lang": rng.choice(["en", "de", "ja"]),
        **{f"profile_{key}_color": f"{rng.getrandbits(24):06X}" for key in USER_COLORS},
        "profile_image_url": f"http://{image}",
        "profile_image_url_https": f"https://{image}",
        "following": False,
        "notifications": False,
    }
    if rng.random() < 0.3:
        entity = generate_url_entity(rng)
        user["url"], user["entities"] = entity["url"], {"url": {"urls": [entity]}, **user["entities"]}
    if rng.random() < 0.6:
        user["profile_banner_url"] = f"https://img.example/banners/{user['id']}"
    return user


def generate_entities(rng):
    def generate_mention():
        names = {"screen_name": generate_screen_name(rng), "name": generate_text(rng, 2)}
        return {**names, **generate_id_fields("id", rng.randrange(3 * 10**9)), "indices": generate_indices(rng)}

    return {
        "hashtags": [{"text": rng.choice(WORDS), "indices": generate_indices(rng)} for _ in range(rng.randint(2, 3))],
        "symbols": [],
        "urls": [generate_url_entity(rng)],
        "user_mentions": [generate_mention() for _ in range(rng.randint(1, 2))],
    }


def generate_media(rng):
    sizes = {name: {"w": rng.randrange(2000), "h": rng.randrange(2000), "resize": "fit"} for name in MEDIA_SIZES}
    identifier = generate_id_fields("id", FIRST_ID - rng.randrange(10**12))
    return {**identifier, **generate_url_entity(rng), "type": "photo", "sizes": sizes}


def generate_status(rng, status_id):
    is_reply = rng.random() < 0.2
    status = {
        "metadata": {"result_type": "recent", "iso_language_code": "en"},
        "created_at": generate_timestamp(rng),
        **generate_id_fields("id", status_id),
        "text": generate_text(rng, 16),
        "source": '<a href="http://example.com/app" rel="nofollow">App</a>',
        "truncated": False,
        **generate_id_fields("in_reply_to_status_id", status_id - rng.randrange(10**9) if is_reply else None),
        **generate_id_fields("in_reply_to_user_id", rng.randrange(3 * 10**9) if is_reply else None),
        "in_reply_to_screen_name": generate_screen_name(rng) if is_reply else None,
        "user": generate_user(rng),
        **dict.fromkeys(["geo", "coordinates", "place", "contributors"]),
        "retweet_count": rng.randrange(1000),
        "favorite_count": rng.randrange(1000),
        "entities": generate_entities(rng),
        "favorited": False,
        "retweeted": False,
    }
    if rng.random() < 0.3:
        status["possibly_sensitive"] = False
    return status | {"lang": "en"}


def generate_tweet(rng, index):
    """Return a tweet of 2 to 5 KB. Half contain the status that they retweet, and the others contain a photo."""
    tweet = generate_status(rng, FIRST_ID + index)
    if rng.random() < 0.5:
        members = list(tweet.items())
        position = list(tweet).index("retweet_count")
        members.insert(position, ("retweeted_status", generate_status(rng, FIRST_ID - rng.randrange(10**12))))
        return dict(members)
    tweet["entities"]["media"] = [generate_media(rng)]
    tweet["extended_entities"] = {"media": tweet["entities"]["media"]}
    return tweet


def serialize_tweet(tweet):
    r"""Return compact JSON that is escaped like the API's: `é` as `\u00e9`, and `/` as `\/`."""
    return json.dumps(tweet, separators=(",", ":")).replace("/", r"\/").encode()
