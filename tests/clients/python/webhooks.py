"""Takes a secret, a body and signed headers on stdin, from python.test.mjs."""

import json
import sys
import unittest
from email.message import Message

from roomhost import WebhookVerificationError, verify_webhook

given = json.load(sys.stdin)
secret, body, fresh = given["secret"], given["body"].encode(), given["fresh"]


class Webhooks(unittest.TestCase):
    def test_a_good_one_is_parsed(self):
        self.assertEqual(verify_webhook(secret, body, fresh)["data"], {"text": "grüße 🎉"})

    def test_headers_in_any_case_and_one_good_signature_of_several(self):
        headers = Message()
        headers["Webhook-Id"] = fresh["webhook-id"]
        headers["WEBHOOK-TIMESTAMP"] = fresh["webhook-timestamp"]
        headers["Webhook-Signature"] = f"v2a,AAAA v1,AAAA {fresh['webhook-signature']}"
        self.assertEqual(verify_webhook(secret, body, headers)["type"], "message")

    def test_any_change_is_refused(self):
        changes = [
            {"webhook-id": "msg_2"},
            {"webhook-timestamp": str(int(fresh["webhook-timestamp"]) + 1)},
            {"webhook-timestamp": "9" * 5000},
            {"webhook-signature": fresh["webhook-signature"].replace("v1,", "v2,")},
            {"webhook-signature": "v1,é"},
            {"webhook-signature": ""},
            given["old"],
            given["early"],
        ]
        cases = [(secret, body, fresh | change) for change in changes]
        for case in [*cases, (secret, body + b" ", fresh), ("whsec_AAAA", body, fresh), (secret, body, {})]:
            with self.subTest(case), self.assertRaises(WebhookVerificationError):
                verify_webhook(*case)

    def test_a_bad_secret_is_the_callers_fault(self):
        for bad in ("", "whsec_", "whsec_not base64"):
            with self.subTest(bad), self.assertRaises(ValueError):
                verify_webhook(bad, body, fresh)


unittest.main()
