//! Texts whose relations are beyond doubt.

pub const RAIN: &str = "市气象台今天上午发布暴雨橙色预警，预计未来六小时内城区降水量将达到80毫米。\
    有关部门提醒市民尽量减少外出，注意防范城市内涝和山体滑坡。地铁和公交将根据雨情调整运营时间，学校可以视情况停课。";
pub const MUSEUM: &str = "博物馆新馆将于下月正式向公众开放，首批展出青铜器和古代书画300余件。\
    参观者需要提前在网上预约，并在入口处出示身份证件。馆方还为儿童准备了修复文物的体验课程，由专业人员现场讲解。";
pub const WHEAT: &str = "今年全省小麦收割工作已经基本结束，平均亩产比去年增加了12公斤。\
    农业专家认为，良种推广和节水灌溉是增产的主要原因。各地粮库已经腾出仓容，开始按照保护价格收购新粮。";
pub const MATCH: &str = "昨晚的排球决赛吸引了9000名观众到场，主队在先失两局的情况下完成逆转。\
    教练在赛后表示，年轻队员的发球和拦网改变了比赛走势。球队休整一周以后，将前往南方参加冬季集训。";

/// An exact copy with other bytes.
pub fn exact(text: &str) -> String {
    format!(" {}\n", text.replace('，', ","))
}

/// A near copy, which is longer.
pub fn near(text: &str) -> String {
    format!("{text}（责任编辑：王明）")
}

/// The text with another first figure.
pub fn variant(text: &str) -> String {
    let (before, after) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap());
    format!("{before}7{after}")
}

const WORDS: &str = "森林 港口 铁路 医院 学校 工厂 河流 沙漠 草原 岛屿 桥梁 隧道 机场 剧院 农场 矿山 水库 电站 商场 码头 \
    钢铁 棉花 茶叶 煤炭 玻璃 陶瓷 丝绸 橡胶 木材 石油 芯片 电池 轮胎 药品 纸张 蔬菜 水果 牛奶 蜂蜜 海鲜 \
    教师 医生 司机 律师 记者 演员 渔民 厨师 画家 警察 会计 护士 导游 裁判 木匠 诗人 邮差 船长 园丁 翻译 \
    建设 运输 检查 保护 研究 生产 销售 培训 设计 维修 测量 采购 储存 包装 回收 种植 养殖 勘探 印刷 拍摄 \
    音乐 历史 地理 化学 数学 哲学 法律 金融 天文 考古 气候 能源 交通 旅游 体育 卫生 贸易 保险 税收 通信 \
    熊猫 骆驼 海豚 孔雀 蝴蝶 松树 荷花 竹林 珊瑚 冰川 火山 峡谷 瀑布 彩虹 月亮 卫星 雷达 钢琴 风筝 灯笼";

/// A string of words with one figure, which is unlike that of any other seed.
pub fn generated(seed: u64) -> String {
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    let word = |at: u64| words[xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes(), seed) as usize % words.len()];
    let clause = |number: u64| (0..5).map(|at| word(5 * number + at)).collect::<String>();
    let sentences: String = (1..5).map(|at| format!("{}，{}。", clause(2 * at), clause(2 * at + 1))).collect();
    format!("{}共有{}个{}。{sentences}", clause(0), seed + 10, clause(1))
}
