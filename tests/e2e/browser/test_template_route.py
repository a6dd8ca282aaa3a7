"""The short way to a served model: a sample, a target and the `mlp` template. It is taken in Chinese, in the dark."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.browser.canvas import Canvas

pytestmark = pytest.mark.slow


def test_a_regression_sample_is_trained_and_served_in_chinese(tab, project):
    page = tab.page
    page.goto(project.path)
    tab.button("Use the dark theme").click()
    tab.button("Language").click()
    page.get_by_role("menuitem", name="简体中文").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")

    train(tab)
    serve(tab)
    for number, name in enumerate(["数据集", "工作流", "运行记录", "模型", "在线服务"]):
        tab.go(name)
        expect(tab.heading).to_have_text(name)
        expect(tab.link("diabetes")).to_be_visible()
        tab.photograph(f"5{number}-zh-list")
    tab.go("首页")
    expect(tab.section("最近的运行")).to_contain_text("成功")
    tab.photograph("55-zh-home")
    tab.go("系统管理", "计算节点")
    expect(page.get_by_role("cell", name="在线", exact=True)).to_be_visible()
    tab.photograph("56-zh-nodes")
    stop_start_and_delete(tab)


def train(tab):
    tab.link("添加数据集").click()
    tab.photograph("40-zh-add-dataset")
    tab.button("使用此示例：糖尿病进展").click()
    tab.button("训练模型").click()
    tab.choose("目标列", "progression")
    tab.page.get_by_role("radio", name="神经网络").click()
    tab.photograph("41-zh-train")
    tab.button("创建工作流").click()

    canvas = Canvas(tab)
    expect(tab.section("问题")).to_have_text("可以运行")
    canvas.card("prepare").click()
    expect(tab.field("目标列")).to_have_value("progression")
    tab.photograph("42-zh-canvas")
    canvas.card("network").click()
    tab.link("编辑网络层").click()
    expect(canvas.card("output")).to_contain_text("1 个单元")
    tab.photograph("43-zh-layers")

    canvas.run("运行")
    tab.expect_state("succeeded", "failed")
    expect(tab.page.get_by_role("group", name="R²")).to_contain_text(re.compile(r"R²0\.[1-9]"))
    for plot in ["实际值与预测值对比", "残差与预测值对比"]:
        expect(tab.page.get_by_role("img", name=plot).locator("canvas")).to_be_visible()
    tab.photograph("44-zh-run")


def serve(tab):
    tab.link("查看模型").click()
    expect(tab.section("来源").get_by_role("link")).to_have_count(3)
    tab.photograph("45-zh-model")
    tab.button("部署").click()
    tab.button("部署", tab.dialog).click()
    tab.expect_state("ready")

    tab.button("预测").click()
    expect(tab.page.get_by_role("group", name="预测结果")).to_contain_text(re.compile(r"progression 的预测值\d{2,3}"))
    tab.photograph("46-zh-endpoint")
    tab.expect_refusal(422)
    tab.field("bmi").fill("heavy")
    tab.button("预测").click()
    expect(tab.section("在线试用").get_by_role("alert")).to_contain_text("bmi")

    first_key = tab.copy("复制密钥")
    tab.page.get_by_role("tab", name="密钥").click()
    tab.button("吊销").click()
    tab.button("吊销", tab.dialog).click()
    expect(tab.page.get_by_role("main")).not_to_contain_text(first_key)
    tab.button("新建密钥").click()
    tab.field("名称").fill("门诊系统")
    tab.button("创建").click()
    second_key = tab.copy("复制密钥")
    tab.page.get_by_role("tab", name="试用").click()
    expect(tab.section("调用示例")).to_contain_text(second_key)


def stop_start_and_delete(tab):
    tab.go("在线服务")
    tab.link("diabetes").click()
    tab.button("停止").click()
    tab.button("停止", tab.dialog).click()
    tab.expect_state("stopped")
    expect(tab.button("预测")).to_be_disabled()
    tab.button("启动").click()
    tab.expect_state("ready")

    # A poll may reach the server just after the deletion.
    tab.expect_refusal(404)
    tab.button("删除").click()
    tab.button("删除", tab.dialog).click()
    expect(tab.page.get_by_text("还没有在线服务")).to_be_visible()
    tab.photograph("57-zh-empty")
