<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="casesmith">
{% for suite in suites %}
  <testsuite name="{{ suite.name }}" tests="{{ suite.checks|length }}" failures="{{ suite.checks|selectattr('problem')|list|length }}" errors="0" skipped="{{ suite.checks|selectattr('skipped')|list|length }}">
  {% for check in suite.checks %}
    {% if check.problem %}
    <testcase classname="{{ suite.name }}" name="{{ check.name }}" file="{{ check.problem.places[0].file }}" line="{{ check.problem.places[0].line }}">
      <failure type="{{ check.problem.rule.id }}" message="{{ check.problem.message }}">{{ check.problem.detail }}</failure>
    </testcase>
    {% elif check.skipped %}
    <testcase classname="{{ suite.name }}" name="{{ check.name }}"><skipped message="{{ check.skipped }}"/></testcase>
    {% else %}
    <testcase classname="{{ suite.name }}" name="{{ check.name }}"/>
    {% endif %}
  {% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
