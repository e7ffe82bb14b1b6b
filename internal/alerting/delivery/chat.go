package delivery

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"sort"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/wire"
)

// botKeyword starts each message to a bot, so that one which lets only certain keywords through can be given this.
const botKeyword = "[Headgate] "

// A service counts a message when it arrives, which can be later for one message than for the next.
const (
	secondWithMargin = 1100 * time.Millisecond
	minuteWithMargin = 65 * time.Second
)

// withoutTags defuses mentions such as <at user_id="all"> and <@id>, where a service has no escape for them.
var withoutTags = strings.NewReplacer("<", "‹", ">", "›").Replace

// chatFormat is how a notice becomes a chat service's message.
type chatFormat struct {
	prefix string
	// escape makes text inert. Nil leaves it as it is.
	escape func(text string) string
	// fits is given the escaped text, and the body that has it.
	fits func(text string, body []byte) bool
}

// encode cuts the text until the message fits. It cuts before it escapes, so no escape is split, and it keeps the link.
func (f chatFormat) encode(notice *Notice, wrap func(text string) any) []byte {
	plain := strings.TrimSpace(f.prefix + oneLine(notice.Title) + "\n" + notice.details())
	cutTo := func(length int) (body []byte, fits bool) {
		text := wire.Shorten(plain, length)
		if f.escape != nil {
			text = f.escape(text)
		}
		text = strings.TrimSpace(text + "\n" + notice.URL)
		body, _ = wire.Encode(wrap(text)) // strings, numbers and booleans always encode
		return body, f.fits(text, body)
	}
	if body, fits := cutTo(len(plain)); fits {
		return body
	}
	body, _ := cutTo(sort.Search(len(plain), func(length int) bool {
		_, fits := cutTo(length + 1)
		return !fits
	}))
	return body
}

// configureUnsigned is kind.configure for a bot that has only a URL.
func (p *poster) configureUnsigned(to *target, fields ChannelFields) error {
	if err := fields.allowOnly(urlField); err != nil {
		return err
	}
	return p.setURL(to, fields)
}

// configureSigned is kind.configure for a bot that may have a secret too.
func (p *poster) configureSigned(to *target, fields ChannelFields) (err error) {
	if err := fields.allowOnly(urlField, secretField); err != nil {
		return err
	}
	if to.Secret, err = credential(secretField, fields.Secret, to.Secret); err != nil {
		return err
	}
	return p.setURL(to, fields)
}

// showBot is kind.show for a bot, whose URL is a secret.
func showBot(to target) Destination {
	if to.Secret == "" {
		return Destination{Hidden: []string{urlField}}
	}
	return Destination{Hidden: []string{urlField, secretField}}
}

// botAllowance is the same for every channel that posts to one bot, whatever else their URLs add. The bot is named by the
// path, and for some services by a parameter.
func botAllowance(to target, parameter string, rates ...rate) allowance {
	address := to.address()
	id := allowanceID("bot", hostOf(to), strings.TrimRight(address.Path, "/"), address.Query().Get(parameter))
	return allowance{id: id, rates: rates, pausable: true}
}

func hostOf(to target) string { return strings.ToLower(to.address().Host) }

func hmacInBase64(key, message string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// textMessage is the body that DingTalk and WeCom share. It has no list of people to mention.
type textMessage struct {
	Type string `json:"msgtype"`
	Text struct {
		Content string `json:"content"`
	} `json:"text"`
}

func asTextMessage(text string) any {
	message := textMessage{Type: "text"}
	message.Text.Content = text
	return message
}
