import type { Channel } from './lists';

export type Place = 'url' | 'secret' | 'routing_key' | 'to';

/** One of the fields that say where a channel sends. */
export interface PlaceField {
  name: Place;
  label: string;
  hint: string;
  placeholder?: string;
  /** Makes the field optional, and names the choice that clears a value which is never shown. */
  clear?: string;
}

const botUrl = (label: string, placeholder: string): PlaceField => ({
  name: 'url',
  label,
  placeholder,
  hint: 'It is a secret, and is never shown again.',
});

const botSecret: PlaceField = {
  name: 'secret',
  label: 'Signing secret',
  hint: 'Only if the bot checks signatures. If it checks keywords, give it the keyword Headgate.',
  clear: 'Stop signing',
};

export const channelTypes: Record<Channel['type'], { label: string; fields: PlaceField[] }> = {
  webhook: {
    label: 'Webhook',
    fields: [
      {
        name: 'url',
        label: 'URL',
        placeholder: 'https://example.com/hooks/headgate',
        hint: 'Gets a signed POST for each notice.',
      },
    ],
  },
  email: {
    label: 'E-mail',
    fields: [
      {
        name: 'to',
        label: 'Recipients',
        placeholder: 'ops@example.com',
        hint: 'Up to 10 addresses, separated by commas. Anyone outside the team is mailed a link to confirm first.',
      },
    ],
  },
  slack: { label: 'Slack', fields: [botUrl('Incoming webhook URL', 'https://hooks.slack.com/services/…')] },
  discord: { label: 'Discord', fields: [botUrl('Webhook URL', 'https://discord.com/api/webhooks/…')] },
  dingtalk: {
    label: 'DingTalk',
    fields: [botUrl('Webhook URL', 'https://oapi.dingtalk.com/robot/send?access_token=…'), botSecret],
  },
  feishu: {
    label: 'Feishu or Lark',
    fields: [botUrl('Webhook URL', 'https://open.feishu.cn/open-apis/bot/v2/hook/…'), botSecret],
  },
  wecom: { label: 'WeCom', fields: [botUrl('Webhook URL', 'https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=…')] },
  pagerduty: {
    label: 'PagerDuty',
    fields: [
      {
        name: 'routing_key',
        label: 'Integration key',
        hint: 'The 32 characters of an Events API v2 integration. It is never shown again.',
      },
      {
        name: 'url',
        label: 'Events URL',
        placeholder: 'https://events.pagerduty.com/v2/enqueue',
        hint: 'Only for another region or a relay.',
        clear: 'Go back to PagerDuty’s default URL',
      },
    ],
  },
};
