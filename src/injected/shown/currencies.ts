// Written by scripts/currencies.mjs from the data of Intl.

/** The signs that are made of letters. */
export const CURRENCY_SIGNS = `
  Br Ft Ksh Kč Lekë R RM Rp Rs S/ TSh kr lei soʻm zł ден лв ج.م د.إ د.ك د.م ر.س ر.ق ریال नेरू रू ብር`;

export const CURRENCY_NAMES = `
  amerykański amerykańskich amerykańskie avro cfa dola dolar dolari dolary dolarów doları dolarů
  dollar dollari dollaria dollaro dollars dollarë dolları dollár dolyar dólar dólares eur eura euro
  euroa euros euró evra evrur forint franc francs franken korun koruna koruny krona krone kroner
  kronor króna krónur lei lek lekë leu lirası manatı naira nairas peso pesos pound pounds rand reais
  ringgit rupee rupees rupiah shilingi shilling shillings sol soles yen yevro yuro złote złoty złotych
  đồng δολάρια δολάριο ευρώ ηπα ақш гривень гривня гривні денар денари динар динара долар долара
  долараў долари долары доларів доллар доллара долларов доллары евра евро еуро еўра зша лев лева
  рубель рублей рубль рубля рублёў рублі теңгесі євро ամն դոլար դրամ եվրո אירו אמריקאי דולר שקל שקלים
  آمریکا أمريكي إماراتي جنيه جنيهات جنيهان دراهم درهم درهمان دلار دولار دينار روپیہ ريال ریال سعودي
  كويتي مغربي مغربيان مغربية يورو ڈالر یورو अमेरिकी डलर डॉलर युरो यूएस यूरो रुपए रुपया रूपैयाँ ইউরো
  টাকা ডলার டாலர் டாலர்கள் யூரோ யூரோக்கள் ரூபாய் ரூபாய்கள் ดอลลาร์สหรัฐ บาทไทย ยูโร აშშ დოლარი ევრო
  ლარი ქართული ብር የአሜሪካን የኢትዮጵያ ዩሮ ዶላር ユーロ 人民币 円 新台幣 欧元 歐元 米ドル 美元 달러 원 유로`;
