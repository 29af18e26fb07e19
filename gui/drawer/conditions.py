"""The control for the conditions of a filter step."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QWidget

from splitwright.core.config import Config
from splitwright.core.data.constants import to_json_data
from splitwright.core.editor.editing import conditions
from splitwright.core.editor.editing.conditions import DEFAULT_RULE, FilterEvaluation, RuleResult
from splitwright.core.editor.editing.literals import SCALAR_TYPES, describe_type, format_literal, get_literal_type
from splitwright.core.editor.fields import ROOT_PATH
from splitwright.core.naming import format_count
from splitwright.core.steps.filter.spec import Rule, RuleTest
from splitwright.core.steps.options import Option
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.field_picker import FieldButton, PickerSource
from splitwright.gui.drawer.literals import LiteralBox
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import make_button, make_icon_button
from splitwright.gui.widgets.entries import Entry, LazyEntries
from splitwright.gui.widgets.inputs import configure_form_input
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox, make_vbox
from splitwright.gui.widgets.popup import SearchPopup
from splitwright.gui.widgets.tab_order import set_tab_order_from_layout

OPERATOR_LABELS: dict[RuleTest, str] = {
    "=": "equals",
    "!=": "does not equal",
    "in": "is one of",
    "not in": "is not one of",
    "<": "is less than",
    "<=": "is at most",
    ">": "is greater than",
    ">=": "is at least",
    "contains": "contains",
    "starts with": "starts with",
    "empty": "is empty",
    "not empty": "is not empty",
}


class ValuePopup(SearchPopup):
    """Lists a field's values in the sample. For "in" and "not in", it stays open for multiple selection."""

    def __init__(self, parent: QWidget, rule: Rule, counts: Sequence[tuple[bytes, int]]) -> None:
        super().__init__(parent, "Values")
        self.entries.setRootIsDecorated(False)
        self._is_multi_select = conditions.is_list_test(rule)
        self._chosen_values = conditions.get_rule_values(rule)
        self.counts = [
            (value, count) for value, count in counts if get_literal_type(value) in conditions.get_allowed_types(rule)
        ]

    def show_matches(self, text: str) -> None:
        found = [pair for pair in self.counts if text.casefold() in format_literal(pair[0]).casefold()]
        self.entries.show_results(
            LazyEntries(found, self._make_entry)
            if found
            else [Entry("No matching values in the sample", color="muted")]
        )

    def choose(self, key: bytes) -> None:
        others = [value for value in self._chosen_values if value != key] if self._is_multi_select else []
        self._chosen_values = others if self._is_multi_select and key in self._chosen_values else [*others, key]
        self.entries.sync_check_states(lambda entry: entry.key in self._chosen_values)
        if not self._is_multi_select:
            self.close()
        self.picked.emit(self._chosen_values)

    def _make_entry(self, pair: tuple[bytes, int]) -> Entry:
        value, count = pair
        text = format_literal(value, SCALAR_TYPES)
        checked = value in self._chosen_values if self._is_multi_select else None
        return Entry(text, tag=f"{count:,}", tooltip=text, checked=checked, key=value)


class ConditionRow(QFrame):
    def __init__(self, control: "ConditionsControl", position: int) -> None:
        super().__init__()
        self.setObjectName("card")
        self._control = control
        self._position = position
        self._rule = DEFAULT_RULE
        self._counts: list[tuple[bytes, int]] = []
        self.field = FieldButton("Field", control.get_picker_source, control.search_worker)
        self.field.picked.connect(lambda picked: self._commit_rule(conditions.set_rule_field(self._rule, *picked)))
        self.remove_button = make_icon_button(
            "close", "Remove the condition", partial(control.remove_condition, position)
        )
        self.operator_box = QComboBox(maxVisibleItems=len(OPERATOR_LABELS))
        configure_form_input(self.operator_box, "Operator")
        for test, label in OPERATOR_LABELS.items():
            self.operator_box.addItem(label, test)
        self.operator_box.activated.connect(self._commit_operator)
        self.box = LiteralBox(control, "Value", self._apply_text)
        self.values_action = self.box.addAction(theme.get_icon("down"), QLineEdit.ActionPosition.TrailingPosition)
        self.values_action.setToolTip("Values in the sample (Alt+Down)")
        self.values_action.setShortcut(QKeySequence("Alt+Down"))
        self.values_action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.values_action.triggered.connect(self._open_value_popup)
        self.match_label = Label(role="hint", wrap=True)
        top, bottom = make_hbox(self.field, self.remove_button, gap=4), make_hbox(self.operator_box, self.box, gap=6)
        top.setStretchFactor(self.field, 1)
        bottom.setStretchFactor(self.box, 1)
        self.setLayout(make_vbox(top, bottom, self.match_label, gap=6, margins=(8, 8, 8, 6)))

    def show_rule(self, rule: Rule, root_label: str) -> None:
        if rule.field != self._rule.field:
            self._counts = []
        self._rule = rule
        field_label = root_label if rule.field in ("", ROOT_PATH) else rule.field
        self.field.show_text("Pick a field…" if rule == DEFAULT_RULE else field_label)
        self.operator_box.setCurrentIndex(self.operator_box.findData(rule.test))
        self.box.setVisible(bool(conditions.get_allowed_types(rule)))
        self.box.setPlaceholderText("a, b, c" if conditions.is_list_test(rule) else "")
        types = {*map(describe_type, conditions.get_rule_values(rule))}
        self.box.show_literal(conditions.format_rule_value(rule), "mixed" if len(types) > 1 else "".join(types))

    def show_result(self, result: RuleResult | None, total_text: str) -> None:
        if result:
            self._counts = result.value_counts
        self.match_label.set_text_or_hide(f"Keeps {result.match_count:,} of {total_text}" if result else total_text)

    def _commit_rule(self, rule: Rule) -> None:
        self._control.commit_edit(lambda config: self._replace_rule(config, rule))

    def _replace_rule(self, config: Config, rule: Rule) -> Config:
        return self._control.replace_rules(config, self._position, [rule])

    def _apply_text(self, before: Config, text: str) -> Config:
        return self._replace_rule(before, conditions.set_rule_text(self._rule, text))

    def _commit_operator(self) -> None:
        self._commit_rule(
            conditions.set_rule_test(self._rule, self.operator_box.currentData(), [value for value, _ in self._counts])
        )

    def _open_value_popup(self) -> None:
        popup = ValuePopup(self, self._rule, self._counts)
        popup.picked.connect(lambda values: self._commit_rule(conditions.set_rule_values(self._rule, values)))
        popup.open_under(self.box, 300, min(max(len(popup.counts), 1), 12) * popup.entries.row_height + 62)


class ConditionsControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.rows: list[ConditionRow] = []
        self.search_worker, self._count_worker = Worker(self), Worker(self)
        self._count_worker.done.connect(self._show_evaluation)
        self._count_worker.failed.connect(lambda: self._show_evaluation(None))
        self._request_key: object = None
        self._rows_layout = make_vbox(gap=6)
        self.add_button = make_button("Add a condition", self._add_condition, "small")
        self.set_widgets(make_hbox(Label(option.label, "label"), STRETCH, self.add_button), self._rows_layout)

    def get_picker_source(self) -> PickerSource:
        return PickerSource(self.view_state.node, self._root_label)

    def replace_rules(self, config: Config, position: int, new_rules: Sequence[Rule]) -> Config:
        """Return `config` with the rule at `position` replaced by `new_rules`. An empty list gets the default rule."""
        rules = [*self.option.get_value(config.steps[self.document.state.step_index])]
        rules[position : position + 1] = new_rules
        return self.with_value(config, to_json_data(rules or [DEFAULT_RULE]))

    def remove_condition(self, position: int) -> None:
        self.add_button.setFocus()
        self.commit_edit(lambda config: self.replace_rules(config, position, []))

    def show_view_state(self, view_state: ViewState) -> None:
        rules = self.get_value(view_state)
        while len(self.rows) < len(rules):
            self.rows.append(ConditionRow(self, len(self.rows)))
            self._rows_layout.addWidget(self.rows[-1])
            set_tab_order_from_layout(self.window())
        for position, condition in enumerate(self.rows):
            condition.setVisible(position < len(rules))
        for condition, rule in zip(self.rows, rules, strict=False):
            condition.show_rule(rule, self._root_label)
            condition.remove_button.setVisible(rules != (DEFAULT_RULE,))
        self._count_matches(view_state)

    @property
    def _root_label(self) -> str:
        return "The item itself" if self.view_state.step.key_path else "The record itself"

    def _add_condition(self) -> None:
        self.commit(to_json_data([*self.get_value(self.view_state), DEFAULT_RULE]))

    def _count_matches(self, view_state: ViewState) -> None:
        sample = view_state.sample
        if (request_key := (view_state.config.steps[: view_state.step_index + 1], sample)) == self._request_key:
            return
        self._request_key = request_key
        self._count_worker.cancel()
        for condition in self.rows:
            condition.show_result(None, "Counting…" if sample else "")
        if sample:
            task = partial(conditions.evaluate_conditions, view_state.config, view_state.step_index, sample.data)
            self._count_worker.submit(task, in_subprocess=sample.needs_subprocess)

    def _show_evaluation(self, evaluation: FilterEvaluation | None) -> None:
        view_state, total_text = self.view_state, ""
        if evaluation and view_state.sample:
            before = view_state.get_snapshot(view_state.step_index - 1)
            record_noun = before.noun if before else "record"
            total_text = format_count(evaluation.record_count, "item" if view_state.step.key_path else record_noun)
            if evaluation.is_truncated or not view_state.sample.complete:
                total_text = f"the first {total_text}"
        for condition, rule in zip(self.rows, self.get_value(view_state), strict=False):
            condition.show_result(evaluation.results.get(rule) if evaluation else None, total_text)
