package receiver

import "strings"

// maxSlackText is the size of the longest text that every kind of block takes.
const maxSlackText = 2000

type slackPost struct {
	Channel   string `json:"channel,omitempty"`
	Thread    string `json:"thread_ts,omitempty"`
	Broadcast bool   `json:"reply_broadcast,omitempty"`
	// Text is what a push notification shows.
	Text   string       `json:"text"`
	Blocks []slackBlock `json:"blocks"`
	// These three are sent as false, so that a tenant's text is not formatted, and Slack fetches no URL in it.
	Markup      bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

type slackBlock struct {
	Type     string      `json:"type"`
	Text     slackText   `json:"text,omitzero"`
	Elements []slackText `json:"elements,omitempty"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Verbatim keeps Slack from making links and mentions of bare words in markup.
	Verbatim bool `json:"verbatim,omitempty"`
}

var slackSigns = map[tone]string{news: "🔵", success: "🟢", request: "🟡", trouble: "🔴"}

func slackPostOf(m *message) slackPost {
	headline := slackSigns[m.tone()] + " " + m.headline()
	blocks := []slackBlock{{Type: "section", Text: slackPlain(headline + "\n" + m.Notification.Message)}}
	if command := m.Notification.Command; command != "" {
		// Slack has no escape for the backtick, which would end the code.
		code := "```" + slackEscape(strings.ReplaceAll(command, "`", "'")) + "```"
		blocks = append(blocks, slackBlock{Type: "section", Text: slackText{Type: "mrkdwn", Text: code, Verbatim: true}})
	}
	blocks = append(blocks, slackBlock{Type: "context", Elements: []slackText{slackPlain(m.footnote())}})
	return slackPost{Text: slackEscape(headline), Blocks: blocks}
}

func slackPlain(text string) slackText { return slackText{Type: "plain_text", Text: slackEscape(text)} }

var slackEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackEscape keeps <!channel> and <URL|label> as text. It cuts afterwards, as Slack counts the escaped form.
func slackEscape(text string) string { return clip(slackEntities.Replace(text), maxSlackText) }
