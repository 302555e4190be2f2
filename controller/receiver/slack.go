package receiver

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Slack's error codes. Only these are repeated, as any other text of a reply might hold a secret.
var (
	slackBadMessage = []string{
		"invalid_payload", "invalid_blocks", "invalid_blocks_format", "msg_too_long", "msg_blocks_too_long", "no_text",
	}
	slackBadThread = []string{
		"thread_not_found", "invalid_thread_ts", "message_not_found", "cannot_reply_to_message",
		"restricted_action_thread_locked", "restricted_action_non_threadable_channel",
	}
	slackMendable = []string{
		"invalid_auth", "not_authed", "invalid_token", "token_expired", "token_revoked", "account_inactive",
		"missing_scope", "no_permission", "action_prohibited", "restricted_action", "no_service", "no_team",
		"channel_not_found", "not_in_channel", "channel_is_archived", "is_archived",
		"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout",
	}
)

// slackTimestamp matches the id of a message. It goes into a status, so nothing else may pass for one.
var slackTimestamp = regexp.MustCompile(`^\d{1,12}\.\d{1,9}$`)

func sendToSlack(ctx context.Context, t *try) Result {
	post := slackPostOf(&t.message)
	if !t.config.usesSlackToken() {
		reply := t.post(ctx, t.secrets.url, plainJSON, post)
		if reply.Accepted() {
			return reply.Result
		}
		return withSlackCode(reply.Result, strings.TrimSpace(string(reply.body)))
	}

	post.Channel = strings.TrimSpace(t.config.Channel)
	if thread := t.message.Thread; thread != "" {
		answer := post
		// Who does not follow the thread must still see what needs a person.
		answer.Thread, answer.Broadcast = thread, t.message.tone() == request || t.message.tone() == trouble
		if result, code := callSlack(ctx, t, answer); !slices.Contains(slackBadThread, code) {
			return result
		}
	}
	result, _ := callSlack(ctx, t, post)
	return result
}

// callSlack posts by the Web API, which answers most failures with 200 and a code.
func callSlack(ctx context.Context, t *try, post slackPost) (_ Result, code string) {
	reply := t.post(ctx, t.secrets.url, plainJSON, post)
	var answer struct {
		OK        bool   `json:"ok"`
		Error     string `json:"error"`
		Timestamp string `json:"ts"`
	}
	readable := json.Unmarshal(reply.body, &answer) == nil
	switch {
	case !reply.Accepted():
	case !readable:
		reply.Problem = "the reply is not one of Slack's Web API"
	case !answer.OK:
		reply.Problem = "Slack has not posted the message"
	default:
		return Result{Thread: slackTimestamp.FindString(answer.Timestamp)}, ""
	}
	return withSlackCode(reply.Result, answer.Error), answer.Error
}

// withSlackCode refines a failure by Slack's code for it.
func withSlackCode(failure Result, code string) Result {
	if slices.Contains(slices.Concat(slackBadMessage, slackBadThread, slackMendable), code) {
		failure.Problem, failure.Final = "Slack answers "+code, slices.Contains(slackBadMessage, code)
	}
	return failure
}
