package web

import (
	"html/template"
	"strings"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

// parseTemplates runs only when a server is made, since the provider starts from the same binary.
func parseTemplates() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"amount": report.Amount, "plural": report.Plural, "ranges": report.DescribeRanges, "flags": report.Flags, "timestamp": report.Timestamp,
		"when": when, "day": day, "few": few, "prose": prose, "actionTone": actionTone,
		"chart": newChart, "quotaMeter": quotaMeter, "categoryClass": categoryClass,
		"meter": func(o report.Outlook) meter { return newMeter(o.Usage, o.Tone()) },
	}).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	pages := map[string]*template.Template{}
	for _, name := range []string{"overview", "pool", "address", "search", "claims", "owners", "history", "message"} {
		pages[name] = template.Must(template.Must(layout.Clone()).ParseFS(files, "templates/"+name+".html"))
	}
	return pages
}

// day has the weekday, as people remember an incident by it, and the year only if that could be in doubt.
func day(t time.Time) string {
	if time.Since(t).Abs() > 180*24*time.Hour {
		return t.Local().Format("Mon 2 Jan 2006")
	}
	return t.Local().Format("Mon 2 Jan")
}

func when(t time.Time) string { return day(t) + t.Local().Format(", 15:04") }

func few(items []string) string { return model.JoinFew(items, ", ") }

// phrase is a run of a message: plain words, or a command that stood in backticks.
type phrase struct {
	Text   string
	IsCode bool
}

func prose(text string) (phrases []phrase) {
	for i, part := range strings.Split(text, "`") {
		phrases = append(phrases, phrase{part, i%2 == 1})
	}
	return phrases
}

func actionTone(action model.EventType) string {
	switch action {
	case model.EventClaimed, model.EventRestored, model.EventRecoveryFinished:
		return "good"
	case model.EventCollected, model.EventReconciled:
		return "warn"
	case model.EventRecoveryStarted, model.EventPoolDeleted:
		return "bad"
	default:
		return ""
	}
}
