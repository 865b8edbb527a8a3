// The words of ratings, standings and the catalogue.

export const ratingHelp = {
  taskRate: ["rate the work on an ended task, from 1 to 5", "给已结束的任务评分，1 到 5 分"],
  catalogue: ["list what the providers offer, with prices and ratings", "列出各承接方提供的能力及其价格和评分"],
  catalogueCustomer: ["as this customer sees it", "按该客户看到的样子显示"],
} as const;

export const ratingScreens = {
  rating: ["Rating", "评分"],
  standing: ["Standing", "综合得分"],
  work: ["Work", "工作"],
  inWords: ["Tasks in words", "文字任务"],
  tasksDone: ["Completed", "已完成"],
  usualTime: ["Usual time", "通常用时"],
  free: ["Free", "免费"],
  starsOf: ["{stars}/5 ({count})", "{stars}/5（{count} 条）"],
  taskRated: [
    "You have given {peer} {stars} of 5 for this task.",
    "你已为 {peer} 的这个任务打了 {stars} 分（满分 5 分）。",
  ],
} as const;

export const ratingNotes = {
  rated: ["Rated {stars} of 5.", "已评 {stars} 分（满分 5 分）。"],
  routed: [
    "{peer} is chosen for it. Tasks completed for us: {completed} of {ended}.",
    "已选定 {peer} 承接。过往任务：{ended} 个中完成 {completed} 个。",
  ],
} as const;

export const ratingWords = {
  standing: ["Rating: {rating}. Standing: {score} of 100.", "评分：{rating}。综合得分：{score}（满分 100）。"],
  turn: ["It is new, and it is its turn.", "它是新来的，这次轮到它。"],
} as const;
