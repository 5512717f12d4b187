//! The verdict on single pairs: one case for each kind of difference.

use std::process::Command;

use serde_json::Value;

/// Judges the pair in both orders, which must agree.
fn verdict(a: &str, b: &str) -> Value {
    let [forward, backward] = [[a, b], [b, a]].map(|pair| {
        let output = Command::new(env!("CARGO_BIN_EXE_leitong")).args(["compare", "--json"]).args(pair).output();
        serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()
    });
    assert_eq!((&forward["relation"], &forward["score"]), (&backward["relation"], &backward["score"]), "{a} / {b}");
    forward
}

fn is_merged(a: &str, b: &str) -> bool {
    ["exact", "near_copy", "paraphrase"].contains(&verdict(a, b)["relation"].as_str().unwrap())
}

fn assert_all(pairs: &[(&str, &str)], merged: bool) {
    let wrong: Vec<_> = pairs.iter().filter(|(a, b)| is_merged(a, b) != merged).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_conflicting_fact_is_named() {
    let cases = [
        ("figure", "全市房价同比上涨1.5个百分点", "全市房价同比上涨15个百分点"),
        ("figure", "昨夜山区最低气温为-5度", "昨夜山区最低气温为5度"),
        ("figure", "被告人被判处有期徒刑三年", "被告人被判处有期徒刑三个月"),
        ("negation", "孕妇能服用这种感冒药", "孕妇不能服用这种感冒药"),
        ("name", "四川发布暴雨橙色预警", "江苏发布暴雨橙色预警"),
        ("name", "法院判决王芳赔偿全部损失", "法院判决李强赔偿全部损失"),
        ("opposite", "国际油价本周大幅上涨", "国际油价本周大幅下跌"),
        ("opposite", "这份合同约定的是税前工资", "这份合同约定的是税后工资"),
        ("role", "房东起诉租客", "租客起诉房东"),
        ("role", "本店一律先付款后发货", "本店一律先发货后付款"),
        ("term", "勘探队发现一座大型铜矿", "勘探队发现一座大型锂矿"),
    ];
    let is_named = |kind: &str, found: Value| {
        found["relation"] == "variant" && found["differences"].as_array().unwrap().iter().any(|d| d["kind"] == kind)
    };
    let wrong: Vec<_> = cases.iter().filter(|(kind, a, b)| !is_named(kind, verdict(a, b))).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn another_way_to_put_a_fact_is_merged() {
    let pairs = [
        ("这项工程总投资三千万元", "这项工程总投资3000万元"),
        ("这辆货车装了1.5吨苹果", "这辆货车装了一千五百公斤苹果"),
        ("这款手机好不好", "这款手机好吗"),
        ("求适合雨天听的钢琴曲，谢谢", "求适合雨天听的钢琴曲"),
        ("我国粮食产量再创新高", "中国粮食产量再创新高"),
        ("国际油价本周大幅上涨", "国际油价本周大幅攀升"),
        ("弟弟把花瓶打碎了", "花瓶被弟弟打碎了"),
        ("果园里种着苹果、桃子和葡萄", "果园里种着葡萄、苹果和桃子"),
        ("门口的路灯又不亮了呢", "门口路灯又不亮了"),
        ("虽然下着大雨，她仍按时到了学校", "尽管下着大雨，她还是按时到了学校"),
        ("【转载】社区图书馆延长开放时间", "社区图书馆延长开放时间"),
    ];
    assert_all(&pairs, true);
}

#[test]
fn titles_that_differ_in_one_related_word_stay_apart() {
    let pairs = [
        ("国家女足抵达赛区开始训练", "国家女篮抵达赛区开始训练"),
        ("为什么老人不爱吃糖果了", "老人为什么不爱吃零食了"),
        ("春节去哪里旅游比较合适", "春天去哪里旅游比较合适"),
        ("孕期辞职还能领津贴吗", "孕期辞退还能领津贴吗"),
        ("西泮片的不良反应", "地西泮片的不良反应"),
        ("顾客购买的水壶可以免费维修。", "客户选购的水壶可以免费更换。"),
        ("汉墓出土漆器的整理与研究", "楚墓出土漆器的整理与研究"),
        ("法院判决张伟赔偿全部损失", "法院判决张威赔偿全部损失"),
        ("法院判决张伟赔偿全部损失", "法院判决李强赔偿全部损失"),
        ("车队新增3辆客车5辆货车", "车队新增客车5辆货车3辆"),
        ("你为什么学日语", "学日语有什么用"),
        ("最近你买基金了么", "基金还能买吗"),
        ("什么是智能门锁", "智能门锁有什么用"),
        ("小王", "小王是对的"),
        ("乡村学校建设与教师队伍研究", "乡村学校与教师队伍建设研究"),
        ("主队让二追三结束比赛", "主队被让二追三结束比赛"),
        ("这块地的面积是10²平方米", "这块地的面积是102平方米"),
    ];
    assert_all(&pairs, false);
}

#[test]
fn small_words_and_marks_carry_facts() {
    let pairs = [
        ("入园需要带宠物证吗", "入园可以带宠物证吗"),
        ("我能提前一天入住吗", "我要提前一天入住吗"),
        ("这张券只能在周末用吗", "这张券也能在周末用吗"),
        ("怎么隐藏自己的头像", "怎么隐藏别人的头像"),
        ("老人可以经常泡温泉吗", "老人可以泡温泉吗"),
        ("这段路已经抢修，请绕行。", "这段路正在抢修，请绕行。"),
        ("这些种子不都能发芽。", "这些种子都不能发芽。"),
        ("住户对新门禁不很习惯。", "住户对新门禁很不习惯。"),
        ("访客可以不佩戴胸牌。", "访客不可以佩戴胸牌。"),
        ("请2~5排的观众先退场。", "请2、5排的观众先退场。"),
        ("泳池周二-周四开放。", "泳池周二、周四开放。"),
        ("门票每人五十元，含讲解。", "门票每张五十元，含讲解。"),
        ("水费交过了。", "水费交过了？"),
    ];
    assert_all(&pairs, false);
}

#[test]
fn a_changed_fact_is_not_lost_among_synonyms() {
    let notice = |words: &str, [must, rate, thing]: [&str; 3]| {
        let [a, b, c, d, e, f, g] = words.split(' ').collect::<Vec<_>>()[..] else { panic!("{words}") };
        format!(
            "车间{a}员工，{b}天气转冷，上岗前{must}{c}阀门。班组曾{rate}{d}{thing}，主管要{e}排查。\
             {f}有人受伤，请拨打值班电话，厂医会{g}现场。"
        )
    };
    let (first, second) = ("提醒 由于 检查 更换 立即 如果 抵达", "提示 因为 查验 替换 马上 假如 到达");
    let facts = ["必须", "两次", "垫圈"];
    assert!(is_merged(&notice(first, facts), &notice(second, facts)));
    for changed in
        [["可以", "两次", "垫圈"], ["必须", "多次", "垫圈"], ["必须", "两次", "滤网"], ["必须", "两次", "水管"]]
    {
        assert!(!is_merged(&notice(first, facts), &notice(second, changed)), "{changed:?}");
    }
}

#[test]
fn a_negator_is_missed_though_the_text_repeats_its_sentence() {
    let passage = |negator: &str| {
        format!(
            "馆长介绍了新展厅的布置和开放安排，也回答了大家关心的问题。只要参观的人数还在预计之内，\
             那么场馆{negator}会在周末限制入场。讲解员将在每个整点带领观众参观，团体可以提前一周电话预约。\n"
        )
    };
    assert!(!is_merged(&passage("不").repeat(2), &(passage("") + &passage("不"))));
    assert!(!is_merged(&passage("尚未").repeat(2), &(passage("已经") + &passage("尚未"))));
    assert!(!is_merged(&passage("").repeat(2), &(passage("") + &passage("不"))));
}

#[test]
fn one_form_with_other_entries_stays_apart() {
    let notice = |[place, work, tool, result]: [&str; 4]| {
        format!(
            "工作人员在{place}完成了{work}。他们随后用{tool}做了复核，并记录了{result}。\
             有关{place}的材料已经归档，{work}的经验将向各单位推广。下一步将添置{tool}，继续关注{result}。"
        )
    };
    let (port, farm) = (["码头", "装卸演练", "吊车", "货物破损"], ["果园", "病虫防治", "喷雾器", "叶片长势"]);
    assert!(!is_merged(&notice(port), &notice(farm)));
}

#[test]
fn two_reports_on_one_topic_are_not_called_similar() {
    let a = "省农业厅厅长3日会见了来访的丹麦代表团。双方回顾了2019年以来在奶业方面的交流，一致同意扩大种畜引进，\
             并商定明年互派40名技术人员。代表团随后参观了郊区的两座牧场，对当地的饲料加工表示赞赏。";
    let b = "市商务局局长18日同智利客人举行会谈。两方总结了2022年起水果贸易的合作，都表示愿意增加樱桃进口，\
             还约定下月共同举办15场推介活动。客人之后考察了港口的冷库，称赞这里的通关速度。";
    assert_eq!(verdict(a, b)["relation"], "different");
}

#[test]
fn a_noun_that_jieba_takes_for_an_adverb_has_its_role() {
    let shown =
        Command::new(env!("CARGO_BIN_EXE_leitong")).args(["compare", "警察抓住了小偷", "小偷被警察抓住了"]).output();
    assert_eq!(String::from_utf8(shown.unwrap().stdout).unwrap().matches("[object 小偷]").count(), 2);
}
