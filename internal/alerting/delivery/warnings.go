package delivery

import (
	"net/url"
	"strings"

	"github.com/headgate-quota/headgate/internal/wire"
)

// serviceURLs start the URLs of services that need a type of their own, after the scheme.
var serviceURLs = map[string]string{
	"hooks.slack.com/services/":            "slack",
	"discord.com/api/":                     "discord",
	"discordapp.com/api/":                  "discord",
	"oapi.dingtalk.com/robot/":             "dingtalk",
	"open.feishu.cn/open-apis/bot/":        "feishu",
	"open.larksuite.com/open-apis/bot/":    "feishu",
	"qyapi.weixin.qq.com/cgi-bin/webhook/": "wecom",
	"events.pagerduty.com/":                "pagerduty",
	"events.eu.pagerduty.com/":             "pagerduty",
}

// warningsOf notices a URL that is plainly another type's. Some services answer 200 to a body that they cannot read, so
// a webhook would look as if it worked.
func warningsOf(channelType string, to target) (warned wire.Warned) {
	address, err := url.Parse(to.URL)
	if err != nil {
		return warned
	}
	for start, service := range serviceURLs {
		if service != channelType && strings.HasPrefix(strings.ToLower(address.Hostname())+address.Path, start) {
			warned.Warn("/url", "this URL needs a channel of type %s; the service does not understand what type %s sends, and may not say so", service, channelType)
		}
	}
	return warned
}
