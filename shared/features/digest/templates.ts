import { mailFont } from '../../base/templates/html.js';

// One column, tables for the frame and styles inline: what phones, Gmail and Outlook all show alike.
const html = `<!doctype html>
<html lang="{{ language }}">
<head>
<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>{{ title }}</title>
</head>
<body style="margin:0;background:#f3f4f6">
<div style="display:none;max-height:0;overflow:hidden">{{ items | map: "title" | slice: 0, 3 | join: " · " }}</div>
<table role="presentation" width="100%" cellpadding="0" cellspacing="0"><tr><td align="center" style="padding:16px 10px">
<table role="presentation" width="100%" cellpadding="0" cellspacing="0"
  style="max-width:640px;table-layout:fixed;background:#ffffff;border-radius:10px;border-top:4px solid #b4451f">
<tr><td style="padding:24px 22px 18px;font-family:${mailFont};overflow-wrap:break-word">
  <h1 style="margin:0;font-size:24px;line-height:1.3;color:#161b24">{{ title }}</h1>
  <p style="margin:6px 0 0;font-size:14px;color:#5d6675">{{ dateInWords }} · {{ countInWords }}</p>
</td></tr>
{%- for item in items %}
<tr><td style="padding:0 22px;font-family:${mailFont};overflow-wrap:break-word">
<div style="padding:18px 0;border-top:1px solid #e7e9ee">
  <h2 style="margin:0;font-size:17px;line-height:1.45"><span style="color:#b4451f">{{ forloop.index }}.</span>
    <a href="{{ item.link }}" style="color:#161b24;text-decoration:none">{{ item.title }}</a></h2>
  {%- if item.summary != "" %}
  <p style="margin:6px 0 0;font-size:15px;line-height:1.6;color:#3f4754">{{ item.summary }}</p>
  {%- endif %}
  <p style="margin:8px 0 0;font-size:13px;line-height:1.5;color:#5d6675">
    <a href="{{ item.link }}" style="color:#b4451f;text-decoration:none;font-weight:600">{{ item.source }} →</a>
    {%- if item.age %} &nbsp;{{ item.age }}{% endif %}
    {%- if item.alsoIn.size > 0 %} · {{ words.alsoIn }} {{ item.alsoIn | slice: 0, 3 | join: words.comma }}{% endif %}
  </p>
</div>
</td></tr>
{%- endfor %}
</table>
</td></tr></table>
</body>
</html>
`;

const text = `{{ title }}
{{ dateInWords }} · {{ countInWords }}
{% for item in items %}
{{ forloop.index }}. {{ item.title }}
{%- if item.summary != "" %}
   {{ item.summary }}
{%- endif %}
   {{ item.source }}: {{ item.link }}
{% endfor %}`;

const chat = `{% for item in items %}
**[{{ forloop.index }}. {{ item.title }}]({{ item.link }})**
{{ item.source }}{% if item.summary != "" %} · {{ item.summary | truncate: 120, "…" }}{% endif %}
{% endfor %}`;

export const defaultTemplates = { html, text, chat };
