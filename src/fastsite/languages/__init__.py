"""The languages that come with fastsite. Each uses the public API alone, as an outside language would."""
