package receiver

import "context"

// maxTeamsText keeps a card below the 28 KB of a message, even if JSON needs six bytes for each of the text's.
const maxTeamsText = 2000

type teamsPost struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string    `json:"contentType"`
	Content     teamsCard `json:"content"`
}

type teamsCard struct {
	Type    string           `json:"type"`
	Schema  string           `json:"$schema"`
	Version string           `json:"version"`
	Body    []teamsParagraph `json:"body"`
}

// teamsParagraph is a RichTextBlock. A TextBlock or a FactSet would read a tenant's text as Markdown,
// which a TextRun does not. A mention would need an entity in the card, and there is none.
type teamsParagraph struct {
	Type    string     `json:"type"`
	Inlines []teamsRun `json:"inlines"`
}

type teamsRun struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Weight   string `json:"weight,omitempty"`
	Color    string `json:"color,omitempty"`
	Size     string `json:"size,omitempty"`
	FontType string `json:"fontType,omitempty"`
	Subtle   bool   `json:"isSubtle,omitempty"`
}

var teamsColors = map[tone]string{news: "Default", success: "Good", request: "Warning", trouble: "Attention"}

func sendToTeams(ctx context.Context, t *try) Result {
	m := &t.message
	card := teamsCard{Type: "AdaptiveCard", Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Version: "1.4"}
	for _, run := range []teamsRun{
		{Text: m.headline(), Weight: "Bolder", Color: teamsColors[m.tone()]},
		{Text: m.Notification.Message},
		{Text: m.Notification.Command, FontType: "Monospace"},
		{Text: m.footnote(), Size: "Small", Subtle: true},
	} {
		if run.Text != "" {
			run.Type, run.Text = "TextRun", clip(run.Text, maxTeamsText)
			card.Body = append(card.Body, teamsParagraph{Type: "RichTextBlock", Inlines: []teamsRun{run}})
		}
	}
	attachment := teamsAttachment{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}
	post := teamsPost{Type: "message", Attachments: []teamsAttachment{attachment}}
	return t.post(ctx, t.secrets.url, plainJSON, post).Result
}
